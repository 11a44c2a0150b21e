set -euxo pipefail
TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
cd "$TMPDIR"
unset PYTHONPATH
source "$ROOT/test/python/Inputs/offline-pip.sh"
python=$ROOT/.deps/python/bin/python

mkdir checkout
tar -C "$ROOT" --anchored --exclude='./.*' --exclude='./build*' -c . | tar -C checkout -x
git -C checkout init -q
git -C checkout add -A
git -C checkout -c user.name=test -c user.email=test@localhost commit -qm snapshot

for name in from-wheel from-git; do "$python" -m venv --without-pip $name; done
"$python" -m pip wheel -q --no-deps -w dist ./checkout
"$python" -m pip --python from-wheel/bin/python install -q dist/waiops-*.whl
"$python" -m pip --python from-git/bin/python install -q "git+file://$PWD/checkout"
cp checkout/test/tools/Inputs/blur.json checkout/test/python/Inputs/installed.py .
rm -rf checkout dist

for name in from-wheel from-git; do
  env -i PYTHONPATH="$tools" PATH=/absent $name/bin/python installed.py "$BUILD/bin"
done
# A user's type checker sees the package's types: this has one wrong argument.
echo 'import waiops; waiops.load("g.wai", device=0).sequence().reset()' >typed.py
"$python" -m mypy --python-executable from-wheel/bin/python --strict typed.py >found || true
grep -q 'typed.py:1: error: Argument "device" to "load" has incompatible type' found
grep -q 'Found 1 error' found
