/* OpenGL compute with no window, which Mesa's Zink turns into Vulkan: zink [REQUEST]...
 * The request "count FLUSHES DISPATCHES" makes that many dispatches before each flush. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include "requests.h"

enum {
    WORKGROUPS = 32,
    WORDS = WORKGROUPS * 64,
};

static const char *const source = "#version 430\n"
                                  "layout(local_size_x = 64) in;\n"
                                  "layout(std430, binding = 0) buffer Sums { uint sums[]; };\n"
                                  "void main() { sums[gl_GlobalInvocationID.x] += gl_GlobalInvocationID.x; }\n";

static struct answer count(void *context, const uint32_t *numbers) {
    (void)context;
    uint32_t sums[WORDS] = {0};
    glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof sums, sums, GL_DYNAMIC_READ);
    const uint32_t dispatches = numbers[0] * numbers[1];
    for (uint32_t done = 1; done <= dispatches; done++) {
        glDispatchCompute(WORKGROUPS, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        if (done % numbers[1] == 0)
            glFlush();
    }
    glGetBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, sizeof sums, sums);
    for (uint32_t i = 0; i < WORDS; i++)
        if (sums[i] != i * dispatches)
            errx(EXIT_FAILURE, "sum %u is %u", i, sums[i]);
    return (struct answer){.checksum = requests_checksum(sums, sizeof sums)};
}

int main(int argc, char **argv) {
    (void)argc;
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        errx(EXIT_FAILURE, "EGL did not start: error %#x", eglGetError());
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (context == EGL_NO_CONTEXT || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        errx(EXIT_FAILURE, "no OpenGL 4.3: error %#x", eglGetError());
    if (!strstr((const char *)glGetString(GL_RENDERER), "zink"))
        errx(EXIT_FAILURE, "the renderer is %s, and not Zink", (const char *)glGetString(GL_RENDERER));

    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    requests_serve((const struct request_kind[]){{"count", count}, {0}}, NULL, argv + 1);

    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
    eglTerminate(display);
    return EXIT_SUCCESS;
}
