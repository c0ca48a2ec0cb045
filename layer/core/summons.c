#include "core/summons.h"

struct summons summons;
