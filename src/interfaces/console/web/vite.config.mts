import { readFileSync } from 'node:fs';
import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  plugins: [
    {
      // `build.license` covers only scripts.
      name: 'font-license',
      buildStart() {
        const source = readFileSync(
          new URL(import.meta.resolve('@fontsource-variable/inter/LICENSE')),
        );
        this.emitFile({ type: 'asset', fileName: 'font-license.txt', source });
      },
    },
  ],
  build: {
    outDir: '../../../../dist/interfaces/console/web',
    emptyOutDir: true,
    // One flat folder, which one route serves on every platform.
    assetsDir: '',
    assetsInlineLimit: 0,
    // Older targets would have light-dark() rewritten into a form that ignores the theme switch.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    license: { fileName: 'licenses.txt' },
  },
});
