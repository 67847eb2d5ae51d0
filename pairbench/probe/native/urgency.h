/* Lets the launcher wake on time while every CPU is busy. */
#ifndef PAIRBENCH_URGENCY_H
#define PAIRBENCH_URGENCY_H

#include "common.h"

/* A child would inherit it, so it must be off when one starts. */
void be_urgent(bool urgent);

#endif
