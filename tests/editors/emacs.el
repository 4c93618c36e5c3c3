;; -*- lexical-binding: t -*-
(defun wait-for (what holds)
  (with-timeout (60 (error "No %s" what))
    (while (not (funcall holds)) (accept-process-output nil 0.05))))

(defun visit (file mode)
  (find-file file)
  (funcall mode)
  (run-hooks 'post-command-hook) ; where `eglot-ensure' connects; batch mode has no command loop
  (wait-for "server" #'eglot-current-server))

(defun warning ()
  (seq-find (lambda (found) (eq (flymake-diagnostic-type found) 'eglot-warning)) (flymake-diagnostics)))

(defun verdict-is (answer)
  (goto-char (point-min))
  (search-forward "void bl")
  (let (text)
    (wait-for answer (lambda ()
                       (let ((reply (jsonrpc-request (eglot-current-server) :textDocument/hover (eglot--TextDocumentPositionParams))))
                         (setq text (or (plist-get (plist-get reply :contents) :value) ""))
                         (string-search (concat "Line info: " answer) text))))
    (princ (concat text "\n"))))

(visit "filters.cu" #'culens-cuda-mode)
(verdict-is "no")

(visit "CMakeLists.txt" #'cmake-mode)
(wait-for "diagnostic" (lambda () (flymake-start) (warning)))
(princ (concat (flymake-diagnostic-text (warning)) "\n"))
(goto-char (flymake-diagnostic-beg (warning)))
(cl-letf ((last-nonmenu-event ?\r) ; as if from the keyboard, taking the default
          ((symbol-function 'completing-read) (lambda (&rest arguments) (nth 6 arguments))))
  (eglot-code-actions (point) (1+ (point)) "quickfix" t))
(save-buffer)
(unless (zerop (call-process "cmake" nil nil nil "--build" "build")) (error "The build failed"))

(switch-to-buffer "filters.cu")
(verdict-is "yes")

(c++-mode)
(unless (string-match-p "clangd" (prin1-to-string (cdr (cl-find-if (lambda (entry) (memq 'c++-mode (flatten-list (car entry)))) eglot-server-programs))))
  (error "C++ buffers no longer go to clangd"))
