// The package is CommonJS, which ES modules can import too. So both kinds of caller share one copy of it.
"use strict";

const { binaryPath } = require("./binary.js");
const { startBroker } = require("./broker.js");
const { assertPasses, verdictOf } = require("./checks.js");
const { NetproofError } = require("./error.js");

module.exports = { assertPasses, binaryPath, NetproofError, startBroker, verdictOf };
