// In a shared store, a process's identity ends with the name of its machine.

export const onMachine = (identity: string, machine: string): string => `${identity}@${machine}`;

export const isElsewhere = (identity: string, machine: string): boolean =>
  (identity.split("@")[2] ?? machine) !== machine;
