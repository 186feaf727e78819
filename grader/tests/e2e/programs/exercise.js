const fs = require("fs");
const [mode, size] = fs.readFileSync("/dev/stdin", "utf8").split(/\s+/);
const mib = Number(size);
if (mode === "crash") throw new Error();
if (mode === "library") {
  const dive = (depth) => (depth ? dive(depth - 1) + 1 : 0);
  fs.writeFileSync(require("os").tmpdir() + "/notes", require("crypto").randomUUID() + new Date() + dive(500000));
  require("readline").createInterface({ input: process.stdin }).on("line", () => {});
  fs.promises.readFile("notes");
}
if (mode === "array") new Int32Array(mib << 18).fill(1);
if (mode === "objects") {
  const live = new Array(mib << 10);
  for (let i = 0; i < 3 * live.length; i++) live[i % live.length] = new Array(120).fill(i);
}
setTimeout(() => console.log("ok"));
