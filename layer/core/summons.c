#include "core/summons.h"

struct summons summons;
_Thread_local bool summons_knows_caller;
