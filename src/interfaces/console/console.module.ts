import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { ConsoleFiles } from './console-files';
import { ConsoleController } from './console.controller';

/** Serves the web console, whose source is in `web`. */
@Module({ imports: [HttpModule], controllers: [ConsoleController], providers: [ConsoleFiles] })
export class ConsoleModule {}
