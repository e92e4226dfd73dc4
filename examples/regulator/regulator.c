/* The controller of regulator.scr, and an adapter that connects it to `specwalk run`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static enum { LOW, READY, HIGH } sensor;

/* Takes a reading, and gives the valve's opening. */
static int regulate(int temp) {
    if (temp >= 180) {
        sensor = HIGH;
    } else if (temp < 120) {
        sensor = LOW;
    } else if (sensor == LOW) {
        sensor = READY;
    }
    return sensor == HIGH ? 255 - (300 - temp) * 255 / 180 : 0;
}

/* With `--sequences`, every test starts in the initial state, and every step sets `Temp`. */
int main(void) {
    static const char *const names[] = {"LOW", "READY", "HIGH"};
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        const char *input = strstr(line, "\"Temp\":");
        if (strstr(line, "\"reset\"")) {
            sensor = LOW;
            puts("{\"ok\": true}");
        } else if (input) {
            int valve = regulate(atoi(input + strlen("\"Temp\":")));
            printf("{\"accepted\": true, \"observed\": {\"Sensor\": \"%s\", \"Valve\": %d}}\n",
                   names[sensor], valve);
        } else {
            puts("{\"error\": \"no reading\"}");
        }
        fflush(stdout);
    }
    return 0;
}
