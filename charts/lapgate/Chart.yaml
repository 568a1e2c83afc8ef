apiVersion: v2
name: lapgate
description: A gateway through which an AI assistant reads and drives a live web app
type: application
version: 0.1.0
appVersion: 0.1.0
# The gateway's preStop hook is a sleep action, as its image has no shell.
kubeVersion: ">=1.30.0-0"
keywords: [mcp, gateway, agent, websocket]
