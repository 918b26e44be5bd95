//! What other programs see: MCP, attestations, and one database under many processes.
