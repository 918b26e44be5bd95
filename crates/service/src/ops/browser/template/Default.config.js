// Greenproof adds the site's address, the browser's path, the reporter, traces and screenshots.
module.exports = {
  timeout: 30_000,
  expect: { timeout: 5_000 },
  use: {
    browserName: 'chromium',
    viewport: { width: 1280, height: 720 },
  },
};
