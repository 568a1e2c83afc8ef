throw new Error('lapgate: this build has no WebMCP support.')
