import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Controller, Get } from '@nestjs/common';

/** The product's own page. It talks to the module's REST API, with the product's cookie. */
@Controller('settings')
export class SettingsController {
  @Get()
  page(): Promise<string> {
    return readFile(join(import.meta.dirname, 'settings.html'), 'utf8');
  }
}
