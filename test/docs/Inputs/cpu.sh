waiops-translate examples/ink/ink.json --export-graph -o model.wai
cp examples/ink/hills.png in.png
