# Tests of the runtime.
