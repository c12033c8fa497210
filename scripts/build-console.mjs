// Bundles the browser app into dist/console/, with the licences of the libraries that go into it.
import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const SOURCE = "console";
const OUT = "dist/console";

async function licenceOf(folder) {
  const name = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
  return `${folder.replace("node_modules/", "")}\n\n${await readFile(`${folder}/${name}`, "utf8")}`;
}

export async function buildConsole() {
  const { metafile } = await build({
    entryPoints: [
      { in: `${SOURCE}/main.tsx`, out: "console" },
      { in: `${SOURCE}/styles/main.css`, out: "console" },
    ],
    outdir: OUT,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    metafile: true,
  });
  for (const name of ["index.html", "icon.svg"]) await copyFile(`${SOURCE}/${name}`, `${OUT}/${name}`);
  const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /^node_modules\/[^/]+/.exec(path) ?? []));
  await writeFile(`${OUT}/licences.txt`, (await Promise.all([...libraries].map(licenceOf))).join("\n\n"));
}
