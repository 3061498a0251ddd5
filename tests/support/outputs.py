"""What runners print, in short."""

GO_GREEN = "ok  \tshop/cart\t0.1s\nok  \tshop/mail\t0.1s"
CARGO_GREEN = "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
MIX_GREEN = "Finished in 0.03 seconds (0.00s async, 0.03s sync)\n3 tests, 0 failures"
VITEST_GREEN = " Test Files  2 passed (2)\n      Tests  5 passed (5)"


def go_red(test, error):
    levels = test.split("/")
    results = [
        f"{'    ' * depth}--- FAIL: {'/'.join(levels[: depth + 1])} (0.00s)" for depth in range(len(levels))
    ]
    return "\n".join([*results, f"        cart_test.go:12: {error}", "FAIL", "FAIL\tshop/cart\t0.1s", "FAIL"])


def go_unbuilt(error):
    return f"# shop/cart [shop/cart.test]\n{error}\nFAIL\tshop/cart [build failed]\nFAIL"


def cargo_unbuilt(error, file):
    return (
        f"{error}\n  --> {file}:14:20\n\nerror: could not compile `shop` (lib test) due to 1 previous error"
    )


def mix_red(title, error, summary="3 tests, 1 failure"):
    place = "test/cart_test.exs:8"
    return (
        f"  1) test {title} (CartTest)\n     {place}\n     {error}\n"
        f"     stacktrace:\n       {place}: (test)\n\n"
        f"Finished in 0.03 seconds (0.00s async, 0.03s sync)\n{summary}"
    )


def vitest_red(title, error, file="src/cart.test.ts"):
    name = f"{file} > cart > {title}" if title else f"{file} [ {file} ]"
    tests = "1 failed | 4 passed (5)" if title else "4 passed (4)"
    return f" FAIL  {name}\n{error}\n\n Test Files  1 failed | 1 passed (2)\n      Tests  {tests}"


def pytest_unloaded(file, error):
    return (
        f"==== ERRORS ====\n____ ERROR collecting {file} ____\nE   {error}\n"
        f"==== short test summary info ====\nERROR {file}\n"
        "!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.05s"
    )
