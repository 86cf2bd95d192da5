// Lists and calls through the official TypeScript SDK, and prints what it got.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "typescript-sdk", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.AGENT_KEY}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit }));
const { tools } = await client.listTools();
const entities = [{ name: "atlas", entityType: "server", observations: [] }];
await client.callTool({ name: "memory__create_entities", arguments: { entities } });
const read = await client.callTool({ name: "memory__read_graph", arguments: {} });
const refused = await client.callTool({ name: "memory__delete_entities", arguments: { entityNames: ["atlas"] } });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name).sort(), read, refused }));
await client.close();
