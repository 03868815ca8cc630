/** What a check demands of a field beyond its type, in JSON Schema's words, for the OpenAPI document. */
export interface FieldLimits {
  type?: 'integer';
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  format?: 'uuid';
  enum?: readonly string[];
  minItems?: number;
  maxItems?: number;
  items?: FieldLimits;
  maxProperties?: number;
  properties?: Record<string, FieldLimits>;
  propertyNames?: FieldLimits;
  additionalProperties?: FieldLimits;
  default?: unknown;
  /** Sentences for what no keyword can say. They follow the field's own description. */
  description?: string;
}
