"""A target and its task, where there is room for a few words."""


def target_text(target: str, task: str | None, classes: int | None, is_sure: bool = True) -> str:
    what = "regression" if task == "regression" else f"{classes:,} class{'' if classes == 1 else 'es'}"
    return f"{target} ({what}{'' if is_sure else '?'})"


def explains_key(task: str | None) -> str:
    spread = "the target's variance" if task == "regression" else "class entropy"
    return f"explains: the share of {spread} that a column removes."
