import { IsFlag, Omittable } from '../../core/common/validation';

export class ImportOptions {
  /** Report what would happen, and save nothing. Default false. */
  @Omittable()
  @IsFlag()
  dryRun?: boolean;

  /** Replace servers that exist and differ. Default false. */
  @Omittable()
  @IsFlag()
  overwrite?: boolean;
}
