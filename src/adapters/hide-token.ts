import { withoutTokens } from "../core/environment.js";

/** A reply can repeat the token, in an error or in what somebody pasted. From here on, nothing can show or store it. */
export const hideToken = async (response: Response, token: string): Promise<Response> =>
  new Response(withoutTokens(await response.text(), { TOKEN: token }) || null, response);
