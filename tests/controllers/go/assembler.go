package main

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Assembler tells in a Ready condition whether a Gadget has its Secret and its base.
type Assembler struct {
	client.Client
	uncached client.Reader
	recorder events.EventRecorder
}

func addAssembler(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&Gadget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(queueOptions()).
		Complete(&Assembler{mgr.GetClient(), mgr.GetAPIReader(), mgr.GetEventRecorder("assembler")})
}

// Reconcile shows a missing Secret in the log, an Event and the status, and all else only in the status.
func (a *Assembler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	gadget := &Gadget{}
	if err := a.uncached.Get(ctx, request.NamespacedName, gadget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := a.readSecret(ctx, gadget); err != nil {
		a.recorder.Eventf(gadget, nil, corev1.EventTypeWarning, "SecretUnreadable", "Assemble", "%v", err)
		return ctrl.Result{}, cmp.Or(a.setReady(ctx, gadget, "SecretUnreadable", err), err)
	}
	if reason, err := a.checkBase(ctx, gadget); err != nil {
		return ctrl.Result{RequeueAfter: *maxBackoff}, a.setReady(ctx, gadget, reason, err)
	}
	return ctrl.Result{}, a.setReady(ctx, gadget, "Assembled", nil)
}

func (a *Assembler) readSecret(ctx context.Context, gadget *Gadget) error {
	if gadget.Spec.SecretName == "" {
		return nil
	}
	key := client.ObjectKey{Namespace: gadget.Namespace, Name: gadget.Spec.SecretName}
	if err := a.uncached.Get(ctx, key, &corev1.Secret{}); err != nil {
		return fmt.Errorf("reading the licence for a %s gadget: %w", gadget.Spec.Size, err)
	}
	return nil
}

func (a *Assembler) checkBase(ctx context.Context, gadget *Gadget) (reason string, err error) {
	ref, base := gadget.Spec.GadgetRef, &Gadget{}
	if ref.Name == "" {
		return "", nil
	}
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, gadget.Namespace), Name: ref.Name}
	if err := a.Get(ctx, key, base); err != nil {
		return "BaseNotFound", err
	}
	if !meta.IsStatusConditionTrue(base.Status.Conditions, "Ready") {
		return "DependencyNotReady", fmt.Errorf("waiting for its base %s", ref.Name)
	}
	return "", nil
}

func (a *Assembler) setReady(ctx context.Context, gadget *Gadget, reason string, problem error) error {
	ready := metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: gadget.Generation}
	if problem != nil {
		ready.Status, ready.Message = metav1.ConditionFalse, problem.Error()
	}
	before := gadget.DeepCopy()
	if !meta.SetStatusCondition(&gadget.Status.Conditions, ready) {
		return nil
	}
	gadget.Status.ObservedGeneration = gadget.Generation
	return client.IgnoreNotFound(a.Status().Patch(ctx, gadget, client.MergeFrom(before)))
}
