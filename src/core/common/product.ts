/** This package, as it introduces itself to others. */
export const PRODUCT = { name: 'nestjs-mcp-catalog', version: '0.2.0' };

/** Every request names its sender, since many firewalls refuse one that does not. */
export const USER_AGENT = `${PRODUCT.name}/${PRODUCT.version}`;
