import { Module } from '@nestjs/common';
import { PeriodicTasks } from './periodic-tasks';

/** Periodic work. */
@Module({ providers: [PeriodicTasks], exports: [PeriodicTasks] })
export class PeriodicTasksModule {}
