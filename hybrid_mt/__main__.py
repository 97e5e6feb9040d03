from hybrid_mt.cli.main import main

main()
