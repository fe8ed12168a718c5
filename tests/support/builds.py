"""A repository whose builder a test writes."""

from support.repository import Repository

WHEEL = 'bash "$(dirname "$0")/plain.sh"'


class Builds(Repository):
    def builder(self, script, **fields):
        """Makes the builder run `script` and then make a wheel."""
        self.run.write("build_scripts/custom.sh", f"set -eu\n{script}\n{WHEEL}\n")
        self.change(builder="custom", **fields)

    def build(self, *arguments, **options):
        return self.run("build", "--force", *arguments, **options)

    def log(self, row="demo-*[0-9].log"):
        [path] = (self.folder / ".wheelhouse/logs").glob(row)
        return path.read_text()
