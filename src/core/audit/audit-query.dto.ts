import { IsText, Omittable } from '../common/validation';
import { HistoryQuery } from '../database/history';

export class AuditQuery extends HistoryQuery {
  @Omittable()
  @IsText(256)
  userId?: string;

  /** One action, or a family of them such as `tool.*`. */
  @Omittable()
  @IsText(256)
  action?: string;

  @Omittable()
  @IsText(256)
  target?: string;
}
