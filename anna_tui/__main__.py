from anna_tui.cli.main import main

main()
