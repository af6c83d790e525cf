from cardlab.pipeline.cli import main

main()
