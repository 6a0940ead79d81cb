# shellcheck shell=bash
# llama.cpp and a small chat model, for tests/detectors/test_llama_server.py.
# The model's converter comes with the shared corpus; without that, the test is skipped.
converter=../shared/tools/make_gguf.py
if [ ! -f .tools/smol.gguf ] && [ -f "$converter" ]; then
  # The converter's own dependency stays out of the environment under test.
  .venv/bin/python -m pip install -q --upgrade --no-deps --target .tools/gguf gguf
  PYTHONPATH=.tools/gguf .venv/bin/python "$converter" .tools/smol.gguf.part
  mv .tools/smol.gguf.part .tools/smol.gguf
fi
if [ -f .tools/smol.gguf ]; then
  if [ ! -x .tools/llama/bin/llama-server ]; then
    micromamba create -q -y -p "$PWD/.tools/llama" -c conda-forge "llama.cpp=*=cpu*"
  fi
  export ADRL_TEST_LLAMA_SERVER="$PWD/.tools/llama/bin/llama-server"
  export ADRL_TEST_LLAMA_MODEL="$PWD/.tools/smol.gguf"
fi
