// Exits with 1, and the reasons, if the file is not valid HAR.
const { readFileSync } = require("node:fs");
const { har } = require("har-validator");

har(JSON.parse(readFileSync(process.argv[2], "utf8"))).catch((error) => {
  console.error(JSON.stringify(error.errors));
  process.exitCode = 1;
});
