import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";

/** Each asks t3 on every Tab, so it never goes stale, and offers files when t3 has nothing. None evaluates the reply. */
const scripts = {
  bash: `# Add to ~/.bashrc: eval "$(t3 completion bash)"
_t3() {
  local line=\${COMP_LINE:0:COMP_POINT} word about
  # Bash breaks words at = and :, and replaces only the last piece.
  local kept=\${line##*[[:space:]]}
  kept=\${kept%"$2"}
  COMPREPLY=()
  while IFS=$'\\t' read -r word about; do
    COMPREPLY+=("\${word#"$kept"}")
  done < <("\${1/#\\~/$HOME}" completion suggest -- "$line" 2>/dev/null)
}
complete -o default -F _t3 t3 teaagent`,

  zsh: `#compdef t3 teaagent
# Add to ~/.zshrc: eval "$(t3 completion zsh)"
_t3() {
  local word about
  local -a suggestions
  "\${words[1]/#\\~/$HOME}" completion suggest -- "\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null |
    while IFS=$'\\t' read -r word about; do suggestions+=("\${word//:/\\\\:}\${about:+:$about}"); done
  _describe -V t3 suggestions || { compset -P '--*='; _files }
}
if [[ $funcstack[1] == _t3 ]]; then
  _t3
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _t3 t3 teaagent
fi`,

  fish: `# Add to ~/.config/fish/config.fish: t3 completion fish | source
function __t3_suggest
    set -l program (commandline -opc)[1]
    set -g __t3_suggestions ($program completion suggest -- (commandline -cp | string collect) 2>/dev/null)
    set -q __t3_suggestions[1]
end
complete -c t3 -c teaagent -n __t3_suggest --no-files --keep-order -a '$__t3_suggestions'`,
};

export const command = defineCommand({
  details: "The script's first comment says where it goes. It serves both t3 and teaagent.",
  needs: "read",
  input: z.object({ shell: z.enum(["bash", "zsh", "fish"]).describe("bash, zsh or fish") }),
  positional: ["shell"],
  output: z.object({ script: z.string() }),
  run: async ({ shell }) => done({ script: scripts[shell] }),
  render: ({ script }) => script,
});
