/* The commit protocol. This is the file to give to spin: see README.md. */

#include "switches.pml"
#include "state.pml"
#include "store.pml"
#include "properties.pml"
#include "call.pml"

/* For P6: at any time faults may stop and all calls die. One new call then runs alone. */
inline begin_calm(kind) {
    printf("calm: one %e runs alone\n", kind);
    for (i : 1 .. CALLS) {
        clear_call(calls[i])
    }
    for (i : 0 .. DELAYED - 1) {
        copy_request(delayed[i], no_request)
    }
    record.owner = 0;
    decider = 0;
    denied = 0;
    calm = kind;
    calls[1].source = record.digest;
    calls[1].step = READ;
    end_step()
}

proctype Calm() {
end:
    do
    :: atomic {
        !calm && record.state == COMMITTING ->
        meddle();
        if
        :: d_step { begin_calm(RECONCILE) }
        :: d_step { RETRY_CURES -> begin_calm(RETRY) }
        fi
       }
    od
}

init {
    byte n;
    atomic {
        run Monitor();
        for (n : 1 .. CALLS) {
            calls[n].source = (n == 2 && !SAME_CONTENT -> 2 : 1);
            calls[n].step = READ;
            run Caller(n)
        }
        for (n : 0 .. DELAYED - 1) {
            run Network(n)
        }
        run Outsider();
        run Calm()
    }
}
