# lapgate serve --config lapgate.yaml
realms:
  default:
    allowAnonymous: true
    allowedOrigins: [http://127.0.0.1:3000]
