// Drives the Jev stand-in with TypeSafe's own SDK. Usage: node typesafe.js BASE_URL KEY
const assert = require("node:assert/strict");

try {
  require.resolve("@typesafe-ai/sdk");
} catch {
  process.exit(77);
}
const sdk = require("@typesafe-ai/sdk");

async function main(baseURL, apiKey) {
  assert.match(baseURL, /^http:\/\/127\.0\.0\.1:/);
  const connect = (key) => new sdk.TypeSafeClient({ baseURL, apiKey: key, compression: false, logLevel: "error" });
  const client = connect(apiKey);
  const request = {
    state: { goal: "Show the battery level" },
    questions: {
      target: sdk.choice("Which row?", { e1: "Network", e2: "Battery", none: null }),
      done: sdk.noul("Is it shown?"),
      near: sdk.score("How close?", ["Another app", "The right app"]),
    },
  };

  // In the order that the test staged them.
  await assert.rejects(client.systemOne(request), { status: 402, message: /No credits left/ });
  await assert.rejects(client.systemOne(request), { status: 451, message: /region/ });
  await assert.rejects(client.systemOne(request), sdk.UnprocessableEntityError);
  const { model, answers, usage } = await client.systemOne(request); // after a 429 and a 529

  assert.equal(model, "jev-1.14.0");
  assert.equal(answers.target.choice, "e2");
  assert.equal(answers.target.confidence, 0.85);
  assert.deepEqual(answers.target.probabilities, { e1: 0.05, e2: 0.9, none: 0.05 });
  assert.equal(answers.done.noul, 0);
  assert.equal(answers.near.legend[1], "The right app");
  assert.ok(usage.input_tokens > 0);
  assert.equal((await client.models.list())[0].name, "jev-latest");
  await assert.rejects(client.systemOne({ ...request, model: "nobody" }), sdk.BadRequestError);
  await assert.rejects(connect("wrong").models.list(), sdk.AuthenticationError);
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
