# Sourced by pages that run the corpus. Other tests run all of it, which takes minutes.
vector=$(head -n 1 conformance/corpus/abs.jsonl)
rm conformance/corpus/*.jsonl
echo "$vector" >conformance/corpus/abs.jsonl
