// The peer: it checks the signature, parses the payload, and stores nothing.
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";

const probot = new Probot({
  appId: 1,
  privateKey: process.env.PRIVATE_KEY,
  secret: process.env.WEBHOOK_SECRET,
  logLevel: "error",
});
const handle = await createNodeMiddleware((app) => app.on("workflow_job", () => {}), {
  probot,
  webhooksPath: "/webhook",
});
const server = createServer(handle).listen(0, "127.0.0.1", () => console.log(server.address().port));
