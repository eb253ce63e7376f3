/* Stands in for engine.c in wavekiln-llvm-reader, to which the client sends nothing but plain imports. */
#include "llvm/helper/session.h"

static _Noreturn void refuse(session *s) {
  job_fail(&s->job, "this helper only reads LLVM IR; wavekiln-llvm runs LLVM's passes and code generator");
}

void session_retarget(session *s) { refuse(s); }
void session_run_passes(session *s) { refuse(s); }

void session_emit(session *s, buffer *object) {
  (void)object;
  refuse(s);
}

void session_end_engine(session *s) { (void)s; }
