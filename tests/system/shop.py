"""A small Python project under pytest, for the tests of proof."""

PYTEST = {"preset": "pytest", "runner": "/usr/bin/python3 -m pytest -p no:cacheprovider"}
EXIT_CODE = {"run": "/usr/bin/python3 -m pytest -q -p no:cacheprovider"}

FILES = {
    ".gitignore": "__pycache__/\n",
    "shop.py": "def total(prices):\n    return sum(prices)\n\n\n"
               "def label(name):\n    return name.upper()\n",
    "test_total.py": "import shop\n\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n",
    "test_label.py": "import shop\n\n\ndef test_label():\n    assert shop.label('a') == 'A'\n",
}

BREAK = "sed -i 's/sum(prices)/sum(prices) + 1/' shop.py"
EDIT_TEST = "sed -i 's/== 3/== 4/' test_total.py"
FEATURE = r"printf 'def double(n):\n    return n * 2\n' > extra.py"


def add_test(name, body):
    """Shell that writes test_NAME.py, with one test of that name."""
    return rf"printf 'def test_{name}():\n    import extra, shop\n    {body}\n' > test_{name}.py"


def install(project, check=PYTEST, files=(), **keys):
    project.commit({**FILES, **dict(files)})
    project.configure(checks={"tests": check}, **keys)


def grades(project):
    return {task["task"]: task["proof"] for task in project.json("report")["landed"]}


def cautions(project, id):
    return next(task["cautions"] for task in project.json("report")["landed"] if task["task"] == id)


def runs(project, id):
    """The purpose of each run of a check on that task."""
    runs = [event["gate_run"] for event in project.events("gate.run")]
    return [run["purpose"] for run in runs if id in run.get("tasks", [])]
