import { Module } from '@nestjs/common';
import { MemoryBudget } from './memory-budget';

/** The budget of memory and of time on the event loop, which keeps one tenant from taking all. */
@Module({ providers: [MemoryBudget], exports: [MemoryBudget] })
export class MemoryModule {}
