function secret(name) {
  const value = process.env[`GREENPROOF_SECRET_${name}`];
  if (value === undefined) throw new Error(`Set GREENPROOF_SECRET_${name}.`);
  return value;
}
