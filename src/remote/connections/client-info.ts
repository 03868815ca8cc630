import { PRODUCT } from '../../core/common/product';

/** How we introduce ourselves to servers. */
export const CLIENT_INFO = PRODUCT;

/** No sampling and no roots: a remote server gets neither a model nor a view of any files. */
export const CLIENT_CAPABILITIES = { elicitation: { form: {}, url: {} } };

/** We check schemas elsewhere. Without this, each SDK client would build an Ajv of its own. */
export const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('The SDK client does not validate against JSON Schemas here.');
  },
};

export const CLIENT_OPTIONS = {
  capabilities: CLIENT_CAPABILITIES,
  jsonSchemaValidator: NO_VALIDATOR,
};
