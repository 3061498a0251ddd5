"""A seeded session: harmless steps, one regression among them, and then a red test."""

import re

from tests.benchmarks.proofs.projects import MODULES

WAYS = ("edit", "sed", "script", "outside")
"""How a change is made. The text of the last two does not show it."""
_FUNCTIONS = [(module, name) for module, functions in MODULES.items() for name in functions]


class Story:
    def __init__(self, work, project, chance):
        self._work, self._project, self._chance = work, project, chance
        self._bodies = {name: body for functions in MODULES.values() for name, body in functions.items()}
        self._count = 0
        self.way = chance.choice(WAYS)

    async def play(self):
        """Returns the guilty step."""
        work, chance = self._work, self._chance
        command = chance.choice(self._project.commands)
        work.ask("Tidy the cart and its prices.")
        if has_run := chance.random() < 0.85:
            await work.run(command)
        harmless = (self._add_function, self._add_comment, self._rephrase, self._document, self._stumble)
        acts = chance.choices(harmless, weights=(3, 2, 3, 1, 1), k=chance.randint(4, 10))
        place = chance.randint(0, len(acts))
        for act in acts[:place]:
            await act()
        if self.way == "outside" and not (has_run or place):
            await self._document()  # a change before the session's first snapshot would be no step of it
        await self._regress()
        guilty = (await work.steps())[-1]
        for act in acts[place:]:
            await act()
        await work.run(command)
        return guilty

    async def _regress(self):
        module, name = self._chance.choice(_FUNCTIONS)
        body = re.sub(r"\b1\d\b", lambda found: str(int(found[0]) + 10), self._bodies[name])
        await self._rewrite(module, name, body, self.way)

    async def _rephrase(self):
        module, name = self._chance.choice(_FUNCTIONS)
        await self._rewrite(module, name, f"{self._bodies[name]} + 0", self._chance.choice(WAYS))

    async def _add_function(self):
        module, name = self._chance.choice(_FUNCTIONS)
        self._count += 1
        await self._append(module, self._project.function(f"{name}_{self._count}", f"{name}(n) + 1"))

    async def _add_comment(self):
        module, name = self._chance.choice(_FUNCTIONS)
        await self._append(module, f"{self._project.comment} {name} is in cents.\n")

    async def _document(self):
        await self._work.run("echo 'Totals include tax.' >> README.md")

    async def _stumble(self):
        """Passes through a state that does not build."""
        module, name = self._chance.choice(_FUNCTIONS)
        body = self._bodies[name]
        await self._rewrite(module, name, f"({body} + 0", "edit")
        await self._rewrite(module, name, f"{body} + 0", "edit")

    async def _append(self, module, text):
        await self._work.run(f"cat >> {self._project.path(module)} <<'EOF'\n{text}EOF")

    async def _rewrite(self, module, name, body, way):
        work, file, old = self._work, self._project.path(module), self._bodies[name]
        self._bodies[name] = body
        escaped = old.replace("*", r"\*")
        sed = f"sed -i 's/{escaped}/{body}/' {file}"
        if way == "edit":
            await work.change(file, old, body)
        elif way == "sed":
            await work.run(sed)
        elif way == "script":
            (script := work.folder.with_name("refresh.sh")).write_text(sed)
            await work.run(f"sh {script}")
        else:
            work.outside(file, (work.folder / file).read_text().replace(old, body))
            work.tracker.prompted(work.scene, "Go on.")
            await work.tracker.settled()
            work.ask("Go on.")
