// Taps Next with mobile-mcp's AndroidRobot, and prints the milliseconds that it took, without Node's start.
const { AndroidRobot } = require("@mobilenext/mobile-mcp/lib/android.js");

async function main() {
  const robot = new AndroidRobot(process.argv[2]);
  const began = performance.now();
  for (let i = 0; i < Number(process.argv[3]); i++) {
    const { rect } = (await robot.getElementsOnScreen()).find((element) => /^next$/i.test(element.text));
    await robot.tap(Math.round(rect.x + rect.width / 2), Math.round(rect.y + rect.height / 2));
  }
  console.log(performance.now() - began);
}

main();
