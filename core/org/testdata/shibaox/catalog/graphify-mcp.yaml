id: graphify-mcp
type: mcp
description: A marker, with no server
