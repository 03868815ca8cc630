import { Module } from '@nestjs/common';
import { CallLogModule } from '../log/call-log.module';
import { CallLimits } from './call-limits';
import { OpenCalls } from './open-calls';

/** How many calls may be open, queued or made in a minute. */
@Module({
  imports: [CallLogModule],
  providers: [CallLimits, OpenCalls],
  exports: [CallLimits, OpenCalls],
})
export class LimitsModule {}
