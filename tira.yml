# Read by .github/workflows/submit.yml. TIRA itself does not read this file.
task: multi-author-writing-style-analysis-2026
dataset: smoketest-20260330-training
command: python3 /app/predict.py -i $inputDataset -o $outputDir
