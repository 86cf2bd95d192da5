// Uses every kind of feature of server-everything with the TypeScript SDK, and prints what came back.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "tour", version: "1" }, { capabilities: { elicitation: {}, sampling: {}, roots: { listChanged: true } } });
client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
client.setRequestHandler(types.CreateMessageRequestSchema, () => ({ role: "assistant", model: "tour", content: { type: "text", text: "sampled" } }));
client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///project" }] }));
const updated = new Promise((resolve) => client.setNotificationHandler(types.ResourceUpdatedNotificationSchema, resolve));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const show = (value) => console.log(JSON.stringify(value));
const call = async (name, input = {}, options) => show(await client.callTool({ name, arguments: input }, undefined, options));

// The first call starts the server, which adds the tools that need our capabilities a moment later.
await call("get-tiny-image");
let tools = [];
while (!tools.some((tool) => tool.name === "get-roots-list")) {
  await new Promise((resolve) => setTimeout(resolve, 50));
  ({ tools } = await client.listTools());
}
// The gateway does not relay tasks, and so does not announce them.
for (const { execution, ...tool } of tools) show(tool);
show(client.getInstructions());

await call("echo", { message: "héllo <b>" });
await call("get-structured-content", { location: "Chicago" });
await call("trigger-sampling-request", { prompt: "hi" });
await call("trigger-elicitation-request");
await call("get-roots-list");
// The SDK may drop a last report that arrives together with the result.
const onprogress = ({ progress, total }) => progress < 3 && show({ progress, total });
await call("trigger-long-running-operation", { duration: 0.9, steps: 3 }, { onprogress });

show(await client.listPrompts());
show(await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }));
const { resources } = await client.listResources();
show(resources);
show(await client.readResource({ uri: resources[0].uri }));
await client.subscribeResource({ uri: resources[0].uri });
await client.callTool({ name: "toggle-subscriber-updates" });
show(await updated);
await client.callTool({ name: "toggle-subscriber-updates" });
await client.close();
