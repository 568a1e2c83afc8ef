# Checks that call the suite's own fixture tools, which lapgate does not have.
server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability # test_missing_capability
  - server-stateless:sep-2575-missing-capability-http-400 # test_missing_capability
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream # test_streaming_elicitation
  - server-stateless:sep-2575-server-no-log-without-loglevel # test_logging_tool
