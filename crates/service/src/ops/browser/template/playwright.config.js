// Runs the specs without Greenproof: npm install && npx playwright install chromium, then
//   BASE_URL=http://localhost:3000 npx playwright test
// CONFIG names another configuration, CHROMIUM the path of a browser that you have,
// and GREENPROOF_SECRET_NAME gives the secret NAME.
const chosen = require(`./Configurations/${process.env.CONFIG ?? 'Default'}.config.js`);

module.exports = {
  ...chosen,
  testDir: 'Features',
  use: {
    ...chosen.use,
    baseURL: process.env.BASE_URL,
    launchOptions: { executablePath: process.env.CHROMIUM, ...chosen.use?.launchOptions },
  },
};
